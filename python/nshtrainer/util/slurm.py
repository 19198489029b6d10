"""Reading SLURM's node lists."""

from nshtrainer import _native


def parse_slurm_node_list(s: str) -> list[str]:
    """The hosts in a list such as `n[08-10,15],x[1-2]g[0-1]`, in order."""
    hosts: list[str] | None = _native.expand_slurm_hosts(s.strip())
    if hosts is None:
        raise ValueError(f"{s!r} is not a SLURM node list")
    return hosts
