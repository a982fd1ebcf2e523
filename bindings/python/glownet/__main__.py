"""`python -m glownet` names the GPU, and checks that its driver computes every kind of kernel correctly."""

import sys

from . import Device, Error, __version__


def main() -> None:
    try:
        device = Device()
        print(f"glownet {__version__} on {device.renderer}, {device.version}")
        device.self_test()
    except Error as error:
        sys.exit(f"error: {error}")
    print("The self-test has passed.")


if __name__ == "__main__":
    main()
