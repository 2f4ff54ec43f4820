"""Write synthetic-flows.csv beside this script."""

from pathlib import Path

from deap_cmgp.data.sources.generators import synthetic_flows


def main() -> None:
    path = Path(__file__).with_name("synthetic-flows.csv")
    synthetic_flows(seed=0, block_rows=1000).to_csv(path, index=False, lineterminator="\n")


if __name__ == "__main__":
    main()
