# Each task on the metric that the frameworks optimised, or on all its metrics if the file does not say which. `result`
# holds that metric, negated where its name starts with neg_; a run without one has failed.
title: AutoML Benchmark results
signature: ["id", "task", "framework", "fold", "result", "mode", "utc", "duration"]
columns: {method: framework, dataset: task, fold: fold, metric: <header>, status: status}
metrics: [acc, auc, balacc, f1, logloss, mae, mse, msle, r2, rmse, rmsle, training_duration, predict_duration]
cards:
  training_duration: {unit: s}
  predict_duration: {unit: s}
  auc_ovo: &share {polarity: higher, bounds: [0, 1]}
  auc_ovr: *share
  f05: *share
  f2: *share
  max_pce: &error {polarity: lower, bounds: [0, 1]}
  mean_pce: *error
tool:
  derived:
    - CASE WHEN CAST(result AS TEXT) ~ '[0-9]' THEN 'ok' ELSE 'failed' END AS status
    - CASE WHEN metric LIKE 'neg_%' THEN LTRIM(CAST(result AS TEXT), '-') ELSE CAST(result AS TEXT) END AS result
    # A run that could not start does not name its metric.
    - REPLACE(COALESCE(metric, MAX(metric) OVER (PARTITION BY task)), 'neg_', '') AS metric
  own_metric: [metric, result]
  columns: {annotation: [type], ignore: [info, seed]}
  definition: [constraint, metric]
