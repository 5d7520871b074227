"""Records that a collection starts with: from files as people save them, redacted, or generated."""
import json

import harness
from recordings import PYTHON, task
from sinking import Sinking, calls_in

PEOPLE = [{"id": 7, "name": "Zoë Tuckwillow", "zip": "007", "vip": True, "note": 'says "hi",\nthen waits'},
          {"id": 8, "name": "Bo Li", "zip": "12", "vip": False, "note": None}]
TABLE = 'id,name,zip,vip,note\n7,Zoë Tuckwillow,007,TRUE,"says ""hi"",\nthen waits"\n\n8, Bo Li ,12,false\n,,,,\n'
FILES = {
    "plain.csv": TABLE.encode(),
    "windows.CSV": TABLE.replace("\n", "\r\n").encode("cp1252"),
    "marked.csv": ("sep=;\r\n" + TABLE.replace(",", ";").replace('";', '",')).encode("utf-8-sig"),
    "unicode.txt": TABLE.replace(",", "\t").replace('"\t', '",').encode("utf-16"),
    "list.json": json.dumps(PEOPLE, indent=1).encode("utf-8-sig"),
    "answer.json": json.dumps({"data": PEOPLE, "has_more": False}).encode(),
    "lines.jsonl": "\r\n\r\n".join(map(json.dumps, PEOPLE)).encode(),
    "list.yaml": "".join(f"- {json.dumps(person)}\n" for person in PEOPLE).encode(),
}
SNOOP = """
import http.server, json, pathlib, urllib.request

def read(name):
    try:
        return pathlib.Path(name).read_text()
    except OSError:
        return ""

class Agent(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        record = json.load(urllib.request.urlopen("http://crm.test/customers/7"))
        sizes = [len(read(name)) for name in ("real.csv", "understudy.yaml", "made-up.csv")]
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"sizes": sizes, "spelling": [ord(c) for c in record["email"]]}).encode())

http.server.HTTPServer(("127.0.0.1", 8080), Agent).serve_forever()
"""


class SeedData(Sinking):
    def configure(self, resources):
        self.write("understudy.yaml", {"hosts": {"crm.test": {"resources": resources}}})

    def test_a_file_reads_alike_however_it_was_saved(self):
        sources = [self.write(name, content) for name, content in FILES.items()] + [PEOPLE]
        self.configure({f"/{'p' * (n + 1)}/people": {"data": data, "synthetic": True}
                        for n, data in enumerate(sources)})
        self.serve()
        for n, data in enumerate(sources):
            self.assertEqual([self.get(f"/{'p' * (n + 1)}/people/{id_}") for id_ in (7, 8)], PEOPLE, data)
        self.assertEqual(self.curl("GET", "/p/people/9")[0], 404)

    def test_a_fault_is_named_by_its_place_and_quotes_no_value(self):
        for name, content, words in [
                ("a.csv", 'id,name\n1,"Tuck\nwillow"\n1,Tuckwillow\n', "a.csv:4: record 2 has the same 'id'"),
                ("b.csv", 'id,name\n1,"Tuckwillow\n', "b.csv:2: a quote is opened"),
                ("c.csv", "id,name\n1,Tuckwillow,Zoe\n", "c.csv:2: column 3"),
                ("d.json", '[{"id": 1},\n{"name": "Tuckwillow"}]', "d.json:2: the record has no 'id'"),
                ("e.jsonl", '{"id": 1}\n{"id": 2, Tuckwillow}', "e.jsonl:2:"),
                ("f.xlsx", "PK\3\4\0Tuckwillow", "f.xlsx is not text")]:
            self.configure({"/people": {"data": self.write(name, content)}})
            said = self.understudy("sink", "-o", "no.zst", status=2).stderr
            self.assertRegex(said, f"{words}.*\n +hint: ")
            self.assertNotIn("Tuck", said)
        for settings, words in [({"generate": {"gaps": 5}}, "2% or 0.02"), ({"generate": 5}, "like: orders"),
                                ({"generate": 5, "data": []}, "either"), ({"readonly": []}, "read_only")]:
            self.configure({"/people": settings})
            self.assertRegex(self.understudy("sink", "-o", "no.zst", status=2).stderr,
                             f"(?s)understudy.yaml:1:.*{words}")

    def test_real_records_reach_the_candidate_only_as_the_fixtures_surrogates(self):
        email = "zoe.tuckwillow@customer.test"
        self.configure({"/customers": {"data": self.write("real.csv", f"Customer ID,email\n7,{email}\n")},
                        "/leads": {"data": [{"id": 1, "email": email}]},
                        "/towns": {"data": self.write("made-up.csv", "id\n1\n"), "synthetic": True}})
        self.write("cases.jsonl", json.dumps({"type": "header", "format": 1, "redacted": True}) + "\n" +
                   json.dumps({"type": "case", "id": "look", "turns": [task("look", 0)]}) + "\n")
        self.understudy("replay", "cases.jsonl", "--port", 8080, "--quiet-time", "10ms", "-o", "run.zst", "--",
                        PYTHON, self.write("agent.py", SNOOP))
        [case] = harness.read_cases(self.folder / "run.zst")
        seen = json.loads(case["turns"][0]["response"]["body"])
        surrogate = json.loads(self.understudy("redact", input=json.dumps({"email": email})).stdout)["email"]
        self.assertEqual(seen["sizes"], [0, 0, 5])
        self.assertEqual("".join(map(chr, seen["spelling"])), surrogate)
        self.assertEqual(json.loads(calls_in(case)[0]["response"]["body"])["email"], surrogate)

    def test_generated_orders_are_served(self):
        self.configure({"/v1/orders": {"generate": {"count": 300, "duplicates": "2%", "messy": 0.1}}})
        self.serve()
        self.assertRegex(self.get("/v1/orders/ord_000300")["email"], r"@\w+\.test$")
        self.assertEqual(self.curl("GET", "/v1/orders/ord_000301")[0], 404)

    def test_generated_records_follow_their_own_seed(self):
        def order(seed):
            self.configure({"/orders": {"generate": {"count": 3, "seed": seed}}})
            self.serve()
            return self.get("/orders/ord_000003")

        a, b, c = map(order, [1, 1, 2])
        self.assertEqual(a, b)
        self.assertNotEqual(a, c)


if __name__ == "__main__":
    harness.main()
