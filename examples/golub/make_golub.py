"""Build this folder's data from three Bioconductor packages. R is not needed.

pip install rdata
apt-get download r-bioc-multtest r-bioc-org.hs.eg.db r-bioc-go.db
for package in r-bioc-*.deb; do dpkg -x "$package" unpacked; done
python examples/golub/make_golub.py unpacked/usr/lib/R/site-library
"""

import gzip
import sqlite3
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import rdata

HERE = Path(__file__).parent
BRANCHES = {"BP": "biological_process", "CC": "cellular_component", "MF": "molecular_function"}
TAGS = {"isa": "is_a:", "part of": "relationship: part_of"}


def query(database, sql):
    return pd.read_sql(sql, sqlite3.connect(f"{database.resolve().as_uri()}?mode=ro", uri=True))


def expression(library):
    golub = rdata.read_rda(library / "multtest/data/golub.RData", default_encoding="ascii")
    levels = pd.DataFrame(np.asarray(golub["golub"])).round(3)
    levels.columns = [f"s{number}" for number in range(1, levels.shape[1] + 1)]
    levels.index = pd.Index(golub["golub.gnames"].reshape(3, -1)[2], name="probe")
    classes = np.where(golub["golub.cl"] == 1, "AML", "ALL")
    return levels, pd.DataFrame({"sample": levels.columns, "leukaemia": classes})


def probe_genes(probes, human):
    """A probe's name starts with the GenBank accession of the sequence that it measures."""
    wanted = pd.DataFrame({"probe": probes, "accession": probes.str.split("_").str[0]})
    known = query(
        human,
        "SELECT accession, gene_id AS entrez_id, symbol"
        " FROM accessions JOIN genes USING (_id) JOIN gene_info USING (_id)",
    )
    return wanted.merge(known).drop(columns="accession").drop_duplicates()


def annotations(genes, human):
    sql = "SELECT gene_id AS entrez_id, go_id FROM genes JOIN go_{} USING (_id)"
    pairs = pd.concat(query(human, sql.format(branch)) for branch in BRANCHES).drop_duplicates()
    return pairs[pairs["entrez_id"].isin(genes)].sort_values(["entrez_id", "go_id"])


def ontology(used, go):
    """Write the terms in use and their ancestors as OBO."""
    terms = query(go, "SELECT _id, go_id, term, ontology FROM go_term").set_index("_id")
    terms = terms[terms["ontology"].isin(BRANCHES)]
    graph = nx.MultiDiGraph()
    graph.add_nodes_from(terms.index)
    for branch in BRANCHES:
        for child, parent, relation in query(go, f"SELECT * FROM go_{branch}_parents").to_numpy():
            if relation in TAGS and parent in terms.index:
                graph.add_edge(child, parent, TAGS[relation])
    starts = list(terms.index[terms["go_id"].isin(used)])
    kept = [term for layer in nx.bfs_layers(graph, starts) for term in layer]
    (date,) = query(go, "SELECT value FROM metadata WHERE name = 'GOSOURCEDATE'")["value"]
    lines = ["format-version: 1.2", f"remark: A subset of GO of {date}, not an official release."]
    for key, go_id, name, branch in terms.loc[kept].sort_values("go_id").itertuples():
        lines += ["", "[Term]", f"id: {go_id}", f"name: {name}", f"namespace: {BRANCHES[branch]}"]
        links = graph.out_edges(key, keys=True)
        lines += sorted(f"{tag} {terms.at[parent, 'go_id']}" for _, parent, tag in links)
    return "\n".join(lines) + "\n"


def main(library):
    human = library / "org.Hs.eg.db/extdata/org.Hs.eg.sqlite"
    levels, samples = expression(library)
    probes = probe_genes(levels.index, human)
    pairs = annotations(probes["entrez_id"], human)
    texts = {
        "expression.csv.gz": levels.to_csv(),
        "samples.csv": samples.to_csv(index=False),
        "probes.csv": probes.to_csv(index=False),
        "annotations.csv.gz": pairs.to_csv(index=False),
        "go.obo.gz": ontology(pairs["go_id"], library / "GO.db/extdata/GO.sqlite"),
    }
    for name, text in texts.items():
        content = text.encode()
        (HERE / name).write_bytes(gzip.compress(content, mtime=0) if ".gz" in name else content)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
