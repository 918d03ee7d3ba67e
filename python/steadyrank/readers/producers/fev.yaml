# The summaries of fev.Task.evaluation_summary. `test_error` repeats the column that `eval_metric` names.
title: fev results
signature: ["model_name", "task_name", "dataset_path", "horizon", "eval_metric", "test_error"]
columns: {method: model_name, dataset: task_name, metric: <header>}
metrics: [
  SQL, MASE, WAPE, WQL, MQL, MAE, MAEB, WAPEB, MSE, RMSE, RMSSE, RMSLE, MAPE, SMAPE, training_time_s, inference_time_s]
cards:
  test_error: {polarity: lower, bounds: [0, .inf]}
  training_time_s: {unit: s}
  inference_time_s: {unit: s}
tool:
  columns: {annotation: [horizon, num_windows, seasonality]}
  # Where the tasks differ in their metric, each counts once, by its own.
  derived:
    - COALESCE(CAST(eval_metric AS TEXT), '') AS headline
    - CASE WHEN MIN(headline) OVER () <> MAX(headline) OVER () THEN 'test_error' END AS headline
  own_metric: [headline, test_error]
  seen_in_training: trained_on_this_dataset
  # The fields of fev.Task. The fingerprint is not among them, as it changes with the version of the datasets library.
  definition: [
    dataset_path, dataset_config, horizon, num_windows, initial_cutoff, window_step_size, min_context_length,
    max_context_length, seasonality, eval_metric, extra_metrics, quantile_levels, id_column, timestamp_column, target,
    generate_univariate_targets_from, known_dynamic_columns, past_dynamic_columns, static_columns]
  unused: headline|extra_metrics|quantile_levels|target|generate_.*|.*_columns?
