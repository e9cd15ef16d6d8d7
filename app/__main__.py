"""`python -m ghostbench.app` is the `ghostbench` command, for torchrun and the like."""

from .cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())
