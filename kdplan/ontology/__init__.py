"""From OWL files to a classified catalogue, and the matching of knowledge to ports."""
