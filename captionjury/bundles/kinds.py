from jobs.kinds import declare

EXPORT_BUNDLE = declare("export_bundle", queue="general", handler="captionjury.bundles.queueing.run_export")
IMPORT_BUNDLE = declare("import_bundle", queue="general", handler="captionjury.bundles.queueing.run_import")
