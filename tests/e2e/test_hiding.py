"""Values in nested encodings, and opaque files, judged by decoders that are not ours."""
import base64
import gzip
import io
import json
import random
import subprocess
import wave
import zipfile

import harness
from nestings import LAYERS

PYTHON = "/usr/bin/python3"  # the one that sees Debian's packages
PLANTED = ["Renée", "Okonkwo", "r.okonkwo77@corp.test", "4111 1111 1111 1111"]
CORES = ["Order XK-204 for Renée Okonkwo, r.okonkwo77@corp.test, card 4111 1111 1111 1111, costs 12.50",
         '{"order": "XK-204", "first_name": "Renée", "surname": "Okonkwo", "cost": 12.50}',
         "<order id='XK-204'><surname>Okonkwo</surname><cost>12.50</cost></order>"]


class Hiding(harness.Scratch):
    def redact(self, documents, status=0):
        text = "".join(json.dumps(document) + "\n" for document in documents)
        lines = self.understudy("redact", input=text, status=status).stdout
        return [json.loads(line) for line in lines.split("\n") if line]

    def test_no_planted_value_survives_any_nesting(self):
        chance = random.Random(4)
        paths = [[name] for name in LAYERS] + [chance.choices(list(LAYERS), k=chance.randint(2, 5)) for _ in range(700)]
        documents = []
        for path in paths:
            text = chance.choice(CORES)
            for name in path:
                text = LAYERS[name][0](text)
            documents.append({"first_name": "Renée", "last_name": "Okonkwo", "note": text})
        for path, document in zip(paths, self.redact(documents), strict=True):
            with self.subTest(path=path):
                text = document["note"]
                for name in reversed(path):
                    text = LAYERS[name][1](text)
                self.assertEqual([value for value in PLANTED if value in text], [])
                for kept in "XK-204", "12.50", document["last_name"]:
                    self.assertIn(kept, text)

    def test_impersonal_nestings_stay_byte_for_byte(self):
        chance = random.Random(5)
        documents = []
        for _ in range(200):
            text = "the order XK-204 costs 12.50 & is <late>"
            for name in chance.choices(list(LAYERS), k=3):
                text = LAYERS[name][0](text)
            documents.append({"note": text, "etag": base64.b64encode(chance.randbytes(24)).decode()})
        for before, after in zip(documents, self.redact(documents), strict=True):
            self.assertEqual(before, after)

    def test_nesting_past_the_limit_is_omitted(self):
        text = "r.okonkwo77@corp.test"
        for _ in range(26):
            text = LAYERS["base64"][0](text)
        self.assertEqual(self.redact([{"note": text}], status=2), [{"omitted": "uninspectable"}])

    def placeholder(self, magic):
        """Also checks that placeholders tell originals apart, and are left alone."""
        def through(files):
            documents = self.redact([{"file": base64.b64encode(file).decode()} for file in files])
            return [base64.b64decode(document["file"], validate=True) for document in documents]

        one, same, other = through([magic + b"\0Okonkwo" * 9] * 2 + [magic + b"\0Okonkwa" * 9])
        self.assertEqual(one, same)
        self.assertNotEqual(one, other)
        self.assertNotIn(b"Okonkwo", one)
        self.assertEqual(through([one]), [one])
        self.assertNotIn(b"Okonkwo", through([one + b"Okonkwo"])[0])
        return one

    def decode(self, file, *command):
        done = subprocess.run(command, input=file, capture_output=True, timeout=60)
        self.assertEqual((done.returncode, done.stderr), (0, b""))
        return done.stdout

    def test_images_open(self):
        script = "import io, sys, PIL.Image as I; i = I.open(io.BytesIO(sys.stdin.buffer.read())); i.load()\n" \
                 "print(i.format)"
        for name, magic in {"PNG": b"\x89PNG\r\n\x1a\n", "JPEG": b"\xff\xd8\xff\xe0", "GIF": b"GIF89a",
                            "WEBP": b"RIFF\1\2\3\0WEBP"}.items():
            with self.subTest(name):
                self.assertEqual(self.decode(self.placeholder(magic), PYTHON, "-c", script).decode().strip(), name)

    def test_sounds_play(self):
        with wave.open(io.BytesIO(self.placeholder(b"RIFF\1\2\3\0WAVE"))) as sound:
            self.assertEqual(sound.readframes(1000), bytes(320))
        self.assertEqual(set(self.decode(self.placeholder(b"ID3\4\0"), "mpg123", "-q", "-s", "-")), {0})

    def test_documents_and_archives_open(self):
        self.assertRegex(self.decode(self.placeholder(b"%PDF-1.7"), "pdfinfo", "-"), rb"Pages: +1\n")
        self.assertIn(b"left-out", zipfile.ZipFile(io.BytesIO(self.placeholder(b"PK\3\4"))).read("left-out.txt"))
        self.assertIn(b"left-out", gzip.decompress(self.placeholder(b"\x1f\x8b\x08")))


if __name__ == "__main__":
    harness.main()
