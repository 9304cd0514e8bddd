from argparse import ArgumentParser
from pathlib import Path


def add_table_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="CSV, TSV, xlsx or JSON Lines")
    parser.add_argument(
        "--column", action="append", default=[], metavar="ROLE=NAME", help="use the column NAME as ROLE"
    )
