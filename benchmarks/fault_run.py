"""The full fault run on Apache Kafka. It fails unless every score and dead letter is right.

python -m benchmarks.fault_run --faults 60 --seed 1
"""

import argparse
import json
import random
import tempfile
import time
from pathlib import Path

from tests.support.kafka import Broker
from tests.support.kafka_faults import FaultRun


def plan(count: int, seed: int) -> list[str]:
    """Rounds that scale from one worker to three and back, with other faults at both sizes."""
    rng, faults = random.Random(seed), []
    while len(faults) < count:
        with_three = ["kill", "kill", "kill", "freeze", "freeze", "restart_broker"]
        with_one = ["kill", rng.choice(["kill", "freeze", "restart_broker"])]
        faults += ["grow", *rng.sample(with_three, k=len(with_three)), "shrink", *with_one]
    return faults[:count]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=60)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    started = time.monotonic()
    with tempfile.TemporaryDirectory() as folder, Broker(Path(folder) / "kafka") as broker:
        summary = FaultRun(broker, folder, options.seed).run(plan(options.faults, options.seed))
    print(json.dumps(summary | {"seconds": round(time.monotonic() - started)}, indent=2))


if __name__ == "__main__":
    main()
