"""The strategies, under Lightning's names."""

from nshtrainer.trainer.ranks import DDPStrategy, SingleDeviceStrategy, Strategy

__all__ = ["DDPStrategy", "SingleDeviceStrategy", "Strategy"]
