import pytest

DESCRIPTION = """scenario_id: toy
performance_measures: [runtime]
maximize: [false]
performance_type: [runtime]
algorithm_cutoff_time: 100
default_steps: [basic]
feature_steps:
  pre: {provides: [size]}
  basic: {provides: [depth], requires: [pre]}
  dear: {provides: [probe]}
"""


@pytest.fixture
def folder(tmp_path):
    """Twelve instances: a solves the small ones in 10 s, and b the large ones in 20 s."""
    runs = [
        f"i{i},{name},1,{seconds if wins else 100},{'ok' if wins else 'timeout'}"
        for i in range(12)
        for name, seconds, wins in (("a", 10, i < 6), ("b", 20, i >= 6))
    ]
    tables = {
        "algorithm_runs": ["instance_id,algorithm,repetition,runtime,runstatus", *runs],
        "feature_values": [
            "instance_id,size,depth,probe",
            *(f"i{i},{i + 100 * (i >= 6)},{i // 6}.5,0" for i in reversed(range(12))),
        ],
        "feature_costs": ["instance_id,pre,basic,dear", *(f"i{i},1,2,50" for i in range(12))],
        "cv": ["instance_id,repetition,fold", *(f"i{i},1,{i % 3 + 1}" for i in range(12))],
    }
    folder = tmp_path / "toy"
    folder.mkdir()
    (folder / "description.txt").write_text(DESCRIPTION)
    for stem, lines in tables.items():
        (folder / f"{stem}.csv").write_text("\n".join(lines) + "\n")
    return folder


def edit(folder, name, old, new):
    text = (folder / name).read_text()
    assert old in text
    (folder / name).write_text(text.replace(old, new))
