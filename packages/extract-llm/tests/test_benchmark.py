import json
import subprocess
import sys
from pathlib import Path

BENCHMARK = Path(__file__).parents[3] / "benchmarks" / "updates.py"
OLD, NEW = "Dana is in Boston.", "Dana is in Denver."


def test_the_supersession_benchmark_measures_an_endpoint(endpoint, tmp_path):
    (data := tmp_path / "updates").mkdir()
    pairs = [{"label": "replaces", "old": OLD, "new": NEW}, {"label": "coexists", "old": OLD, "new": "Hi."}]
    (data / "pairs.jsonl").write_text("\n".join(map(json.dumps, pairs)))
    (data / "personas.jsonl").write_text(json.dumps([OLD, NEW]))
    endpoint.knows({OLD: [("Dana", "home", "Boston", "single")], NEW: [("Dana", "home", "Denver", "single")]})

    def fates(*options):
        command = [sys.executable, BENCHMARK, tmp_path, "--sets", "pairs", "personas", "--out", tmp_path]
        subprocess.run([*command, "--config", '{"defaults": []}', *options], check=True)
        lines = [(tmp_path / f"updates-{name}.jsonl").read_text().splitlines() for name in command[4:6]]
        return [[json.loads(line)["fate"] for line in each] for each in lines]

    assert fates() == [["kept", "kept"]] * 2
    assert fates("--llm", endpoint.url, "scripted") == [["ended", "kept"]] * 2
