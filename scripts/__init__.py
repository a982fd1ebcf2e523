"""Run each script as a module from the project's root, as in `python -m scripts.oracle.compare_models`."""
