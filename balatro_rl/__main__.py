import sys


def start() -> None:
    """Ctrl-C is as quiet while the command line loads as it is afterwards."""
    try:
        from balatro_cluster.runtime.machine import collect_garbage_less_often
        from balatro_rl.cli import main

        collect_garbage_less_often()
        main()
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    start()
