"""From expression levels to the ontology terms that describe the genes which differ."""

from kdplan.operators.genomics import differential, enrichment, levels, propagation, subgroups
from kdplan.operators.registry import register

register("log_normalisation")(levels.log_normalise)
register("probe_selection")(levels.select_probes)
register("moderated_t_test")(differential.moderated_t_test)
register("welch_t_test")(differential.welch_t_test)
register("significant_genes")(differential.significant_genes)
register("annotation_propagation")(propagation.propagate)
register("term_enrichment")(enrichment.enriched_terms)
register("term_subgroups")(subgroups.term_subgroups)
