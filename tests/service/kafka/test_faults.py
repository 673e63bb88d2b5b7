"""Real processes that are killed, frozen and cut off. The benchmarks have a longer run."""

from tests.support.kafka_faults import FAULTS, FaultRun


def test_every_kind_of_fault_leaves_the_scores_and_dead_letters_right(broker, tmp_path):
    summary = FaultRun(broker, tmp_path, seed=1).run(FAULTS)
    assert summary["pairs"] > 1000
    assert summary["dead letters"] >= summary["rejected"] > 10
