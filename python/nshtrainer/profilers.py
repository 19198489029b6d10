"""The profilers, where Lightning's scripts look for them."""

from nshtrainer.profiler import AdvancedProfiler as AdvancedProfiler
from nshtrainer.profiler import PassThroughProfiler as PassThroughProfiler
from nshtrainer.profiler import Profiler as Profiler
from nshtrainer.profiler import PyTorchProfiler as PyTorchProfiler
from nshtrainer.profiler import SimpleProfiler as SimpleProfiler
