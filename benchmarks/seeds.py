"""The command line of the benchmarks that count moves over many seeds."""

import argparse


def read_options(description):
    """The seeds, and whether to leave the peers out."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--alone", action="store_true", help="without the peers")
    options = parser.parse_args()
    return range(options.first_seed, options.first_seed + options.seeds), options.alone
