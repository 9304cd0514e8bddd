"""The parts of the report on a model judge. `analysis.report.judges` puts them together."""
