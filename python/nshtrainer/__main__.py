"""`python -m nshtrainer` is the `nshtrainer` command."""

from nshtrainer.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
