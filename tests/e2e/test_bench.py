"""The benchmark's workloads, in small: every exchange comes out of each, in the cases that were meant."""
import sys

import harness

sys.path.append(str(harness.ROOT / "tests/bench"))
import fixtures  # noqa: E402
import workloads  # noqa: E402

COUNTS = {"agent": 3, "streamed": 2, "tls": 2, "small": 300, "large": 2}  # of cases


class Workloads(harness.Scratch):
    def test_every_exchange_comes_out(self):
        for name, recipe in workloads.RECIPES.items():
            with self.subTest(name):
                workload = workloads.make(name, COUNTS[name] / recipe.count, self.folder)
                fixture = self.folder / f"{name}.zst"
                keys = ["--keylog", workload.keylog] if recipe.tls else []
                self.understudy("capture", "-r", workload.pcap, "--port", 8080, *keys, "-o", fixture)
                self.assertEqual(fixtures.count_exchanges(fixture), workload.exchanges)
                self.assertEqual([case.get("doubts", []) for case in harness.read_cases(fixture)], [[]] * COUNTS[name])
                self.assertEqual(b"Bearer " in workload.pcap.read_bytes(), name in ("agent", "streamed"))


if __name__ == "__main__":
    harness.main()
