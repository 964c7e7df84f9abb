"""First-order knowledge: Prolog and RDF read as data, and queries over their facts."""
