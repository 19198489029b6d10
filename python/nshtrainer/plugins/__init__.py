"""The plugins, where Lightning's scripts look for them."""

from nshtrainer.plugins import environments as environments
from nshtrainer.plugins.environments import ClusterEnvironment as ClusterEnvironment
