"""Writing to and reading from a real NATS server."""
import random

import harness
import recordings
import streaming


def noise(size):
    """Text that does not compress, and that redaction leaves alone."""
    return "".join(random.Random(size).choices("+-*/=<>()[]^~|!?", k=size * 2))


class Streams(harness.Scratch):
    def fixture(self, name, ids, size=0):
        calls = [recordings.get("http://shop.test/a", body=noise(size))]
        recordings.write_cases(self.folder / name, {id: calls for id in ids})
        return name

    def cases_in(self, source):
        self.understudy("copy", source, "-o", "out.zst", "--force")
        return harness.read_cases(self.folder / "out.zst")


class RoundTrip(Streams):
    def test_cases_come_back_as_they_went(self):
        server = streaming.Server(self, "max_payload: 4096")
        files = [self.fixture("small.jsonl", ["a1", "a2"]), self.fixture("large.jsonl", ["b1"], 20000)]
        self.understudy("copy", *files, "-o", "direct.zst")
        self.understudy("copy", *files, "-o", server.url("cases"))
        self.assertEqual(self.cases_in(server.url("cases")), harness.read_cases(self.folder / "direct.zst"))


if __name__ == "__main__":
    harness.main()
