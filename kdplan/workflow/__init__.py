"""The workflow DAG, its drawings and its RDF."""
