"""Profilers and their configs."""

from nshtrainer.profiler.advanced import AdvancedProfiler as AdvancedProfiler
from nshtrainer.profiler.advanced import AdvancedProfilerConfig as AdvancedProfilerConfig
from nshtrainer.profiler.base import BaseProfilerConfig as BaseProfilerConfig
from nshtrainer.profiler.base import ProfilerConfig as ProfilerConfig
from nshtrainer.profiler.base import profiler_registry as profiler_registry
from nshtrainer.profiler.profiler import PassThroughProfiler as PassThroughProfiler
from nshtrainer.profiler.profiler import Profiler as Profiler
from nshtrainer.profiler.pytorch import PyTorchProfiler as PyTorchProfiler
from nshtrainer.profiler.pytorch import PyTorchProfilerConfig as PyTorchProfilerConfig
from nshtrainer.profiler.simple import SimpleProfiler as SimpleProfiler
from nshtrainer.profiler.simple import SimpleProfilerConfig as SimpleProfilerConfig
