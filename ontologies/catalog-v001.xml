<?xml version="1.0" encoding="UTF-8"?>
<!-- Tells Protégé where each imported module is. -->
<catalog prefer="public" xmlns="urn:oasis:names:tc:entity:xmlns:xml:catalog">
    <uri name="urn:kdplan:algorithms" uri="algorithms.ttl"/>
    <uri name="urn:kdplan:catalogue" uri="catalogue.ttl"/>
    <uri name="urn:kdplan:classifiers" uri="classifiers.ttl"/>
    <uri name="urn:kdplan:ensembles" uri="ensembles.ttl"/>
    <uri name="urn:kdplan:facets" uri="facets.ttl"/>
    <uri name="urn:kdplan:features" uri="features.ttl"/>
    <uri name="urn:kdplan:genomics" uri="genomics.ttl"/>
    <uri name="urn:kdplan:kd" uri="kd.ttl"/>
    <uri name="urn:kdplan:knowledge" uri="knowledge.ttl"/>
    <uri name="urn:kdplan:logic" uri="logic.ttl"/>
    <uri name="urn:kdplan:parameters" uri="parameters.ttl"/>
    <uri name="urn:kdplan:patterns" uri="patterns.ttl"/>
    <uri name="urn:kdplan:preparation" uri="preparation.ttl"/>
    <uri name="urn:kdplan:regressors" uri="regressors.ttl"/>
    <uri name="urn:kdplan:relational" uri="relational.ttl"/>
    <uri name="urn:kdplan:selection" uri="selection.ttl"/>
    <uri name="urn:kdplan:unsupervised" uri="unsupervised.ttl"/>
    <uri name="urn:kdplan:workflows" uri="workflows.ttl"/>
</catalog>
