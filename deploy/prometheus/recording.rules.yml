# Written by `python -m deploy.generate`. Edit deploy/generate/rules.py instead.
groups:
- name: stream-eval-fleet
  rules:
  - record: fleet:stream_eval_complete
    expr: |-
      group by (job) (
          count by (job) (count by (job, partition) (stream_eval_partition_owned) == 1)
            == max by (job) (stream_eval_partitions)
        or
          max by (job) (stream_eval_partitions) == 0 unless on (job) up == 0
      )
      unless on (job) stream_eval_catching_up == 1
  - record: fleet:stream_eval_n
    expr: sum by (job, model, horizon, step, window) (stream_eval_n) and on (job) fleet:stream_eval_complete
  - record: fleet:stream_eval_pending
    expr: sum by (job, model, horizon, step, window) (stream_eval_pending) and on (job) fleet:stream_eval_complete
  - record: fleet:stream_eval_missing
    expr: sum by (job, model, horizon, step, window) (stream_eval_missing) and on (job) fleet:stream_eval_complete
  - record: fleet:stream_eval_bias
    expr: (sum by (job, model, horizon, step, window) (stream_eval_part_error) / (sum by (job, model,
      horizon, step, window) (stream_eval_n) != 0)) and on (job) fleet:stream_eval_complete
  - record: fleet:stream_eval_mae
    expr: (sum by (job, model, horizon, step, window) (stream_eval_part_abs_error) / (sum by (job, model,
      horizon, step, window) (stream_eval_n) != 0)) and on (job) fleet:stream_eval_complete
  - record: fleet:stream_eval_mse
    expr: (sum by (job, model, horizon, step, window) (stream_eval_part_squared_error) / (sum by (job,
      model, horizon, step, window) (stream_eval_n) != 0)) and on (job) fleet:stream_eval_complete
  - record: fleet:stream_eval_rmse
    expr: sqrt(sum by (job, model, horizon, step, window) (stream_eval_part_squared_error) / (sum by (job,
      model, horizon, step, window) (stream_eval_n) != 0)) and on (job) fleet:stream_eval_complete
  - record: fleet:stream_eval_mape
    expr: (sum by (job, model, horizon, step, window) (stream_eval_part_relative_error) / (sum by (job,
      model, horizon, step, window) (stream_eval_part_nonzero_n) != 0)) and on (job) fleet:stream_eval_complete
  - record: fleet:stream_eval_mape_left_out
    expr: (sum by (job, model, horizon, step, window) (stream_eval_n) - sum by (job, model, horizon, step,
      window) (stream_eval_part_nonzero_n)) and on (job) fleet:stream_eval_complete
  - record: fleet:stream_eval_smape
    expr: (sum by (job, model, horizon, step, window) (stream_eval_part_symmetric_error) / (sum by (job,
      model, horizon, step, window) (stream_eval_n) != 0)) and on (job) fleet:stream_eval_complete
  - record: fleet:stream_eval_wape
    expr: (sum by (job, model, horizon, step, window) (stream_eval_part_abs_error) / (sum by (job, model,
      horizon, step, window) (stream_eval_part_abs_actual) != 0)) and on (job) fleet:stream_eval_complete
  - record: fleet:stream_eval_nrmse
    expr: (sqrt(sum by (job, model, horizon, step, window) (stream_eval_part_squared_error) / (sum by
      (job, model, horizon, step, window) (stream_eval_n) != 0)) / (abs(sum by (job, model, horizon, step,
      window) (stream_eval_part_actual) / (sum by (job, model, horizon, step, window) (stream_eval_n)
      != 0)) != 0)) and on (job) fleet:stream_eval_complete
  - record: fleet:stream_eval_nrmse_range
    expr: sqrt(sum by (job, model, horizon, step, window) (stream_eval_part_ranged_squared_error) / (sum
      by (job, model, horizon, step, window) (stream_eval_part_ranged_n) != 0)) and on (job) fleet:stream_eval_complete
  - record: fleet:stream_eval_mase
    expr: (sum by (job, model, horizon, step, window) (stream_eval_part_scaled_abs_error) / (sum by (job,
      model, horizon, step, window) (stream_eval_part_scaled_n) != 0)) and on (job) fleet:stream_eval_complete
  - record: fleet:stream_eval_rmsse
    expr: sqrt(sum by (job, model, horizon, step, window) (stream_eval_part_scaled_squared_error) / (sum
      by (job, model, horizon, step, window) (stream_eval_part_scaled_n) != 0)) and on (job) fleet:stream_eval_complete
  - record: fleet:stream_eval_mase_left_out
    expr: (sum by (job, model, horizon, step, window) (stream_eval_n) - sum by (job, model, horizon, step,
      window) (stream_eval_part_scaled_n)) and on (job) fleet:stream_eval_complete
  - record: fleet:stream_eval_overlay_dx
    expr: (sum by (job, model, horizon, step, window) (stream_eval_part_overlap) / (sum by (job, model,
      horizon, step, window) (stream_eval_part_ranged_n) != 0)) and on (job) fleet:stream_eval_complete
  - record: fleet:stream_eval_skill
    expr: (1 - (sum by (job, model, horizon, step, window) (stream_eval_part_seasonal_model_error) / (sum
      by (job, model, horizon, step, window) (stream_eval_part_seasonal_error) != 0))) and on (job) fleet:stream_eval_complete
  - record: fleet:stream_eval_skill_naive
    expr: (1 - (sum by (job, model, horizon, step, window) (stream_eval_part_naive_model_error) / (sum
      by (job, model, horizon, step, window) (stream_eval_part_naive_error) != 0))) and on (job) fleet:stream_eval_complete
  - record: fleet:stream_eval_cost
    expr: sum by (job, model, horizon, step, window) (stream_eval_cost) and on (job) fleet:stream_eval_complete
  - record: fleet:stream_eval_cost_skill
    expr: (1 - (sum by (job, model, horizon, step, window) (stream_eval_part_seasonal_model_cost) / (sum
      by (job, model, horizon, step, window) (stream_eval_part_seasonal_cost) != 0))) and on (job) fleet:stream_eval_complete
  - record: fleet:stream_eval_quantile_n
    expr: sum by (job, model, horizon, step, window) (stream_eval_quantile_n) and on (job) fleet:stream_eval_complete
  - record: fleet:stream_eval_pinball
    expr: (sum by (job, model, horizon, step, window) (stream_eval_part_quantile_loss) / (sum by (job,
      model, horizon, step, window) (stream_eval_quantile_n) != 0)) and on (job) fleet:stream_eval_complete
  - record: fleet:stream_eval_wis
    expr: ((sum by (job, model, horizon, step, window) (stream_eval_part_quantile_loss) * 2) / (sum by
      (job, model, horizon, step, window) (stream_eval_quantile_n) != 0)) and on (job) fleet:stream_eval_complete
  - record: fleet:stream_eval_crossed
    expr: sum by (job, model, horizon, step, window) (stream_eval_crossed) and on (job) fleet:stream_eval_complete
  - record: fleet:stream_eval_linear_mse
    expr: (sum by (job, model, horizon, step, window) (stream_eval_part_linear_error) / (sum by (job,
      model, horizon, step, window) (stream_eval_part_linear_n) != 0)) and on (job) fleet:stream_eval_complete
  - record: fleet:stream_eval_horizon_scp
    expr: (1 - (sum by (job, model, horizon, step, window) (stream_eval_part_linear_error) / (sum by (job,
      model, horizon, step, window) (stream_eval_part_linear_variance) != 0))) and on (job) fleet:stream_eval_complete
  - record: fleet:stream_eval_horizon_lur
    expr: (((sum by (job, model, horizon, step, window) (stream_eval_part_linear_variance) - sum by (job,
      model, horizon, step, window) (stream_eval_part_linear_model_error)) / ((sum by (job, model, horizon,
      step, window) (stream_eval_part_linear_variance) - sum by (job, model, horizon, step, window) (stream_eval_part_linear_error))
      != 0)) and ((1 - (sum by (job, model, horizon, step, window) (stream_eval_part_linear_error) / (sum
      by (job, model, horizon, step, window) (stream_eval_part_linear_variance) != 0))) >= 0.05)) and
      on (job) fleet:stream_eval_complete
  - record: fleet:stream_eval_coverage
    expr: (sum by (job, model, horizon, step, window, interval) (stream_eval_part_covered) / (sum by (job,
      model, horizon, step, window, interval) (stream_eval_part_intervals) != 0)) and on (job) fleet:stream_eval_complete
  - record: fleet:stream_eval_overlay_curve
    expr: (sum by (job, model, horizon, step, window, tolerance) (stream_eval_part_within) / ignoring
      (tolerance) group_left () (sum by (job, model, horizon, step, window) (stream_eval_part_ranged_n)
      != 0)) and on (job) fleet:stream_eval_complete
  - record: model:stream_eval_n
    expr: sum by (job, model, step, window) (stream_eval_n) and on (job) fleet:stream_eval_complete
  - record: model:stream_eval_pending
    expr: sum by (job, model, step, window) (stream_eval_pending) and on (job) fleet:stream_eval_complete
  - record: model:stream_eval_missing
    expr: sum by (job, model, step, window) (stream_eval_missing) and on (job) fleet:stream_eval_complete
  - record: model:stream_eval_bias
    expr: (sum by (job, model, step, window) (stream_eval_part_error) / (sum by (job, model, step, window)
      (stream_eval_n) != 0)) and on (job) fleet:stream_eval_complete
  - record: model:stream_eval_mae
    expr: (sum by (job, model, step, window) (stream_eval_part_abs_error) / (sum by (job, model, step,
      window) (stream_eval_n) != 0)) and on (job) fleet:stream_eval_complete
  - record: model:stream_eval_mse
    expr: (sum by (job, model, step, window) (stream_eval_part_squared_error) / (sum by (job, model, step,
      window) (stream_eval_n) != 0)) and on (job) fleet:stream_eval_complete
  - record: model:stream_eval_rmse
    expr: sqrt(sum by (job, model, step, window) (stream_eval_part_squared_error) / (sum by (job, model,
      step, window) (stream_eval_n) != 0)) and on (job) fleet:stream_eval_complete
  - record: model:stream_eval_mape
    expr: (sum by (job, model, step, window) (stream_eval_part_relative_error) / (sum by (job, model,
      step, window) (stream_eval_part_nonzero_n) != 0)) and on (job) fleet:stream_eval_complete
  - record: model:stream_eval_mape_left_out
    expr: (sum by (job, model, step, window) (stream_eval_n) - sum by (job, model, step, window) (stream_eval_part_nonzero_n))
      and on (job) fleet:stream_eval_complete
  - record: model:stream_eval_smape
    expr: (sum by (job, model, step, window) (stream_eval_part_symmetric_error) / (sum by (job, model,
      step, window) (stream_eval_n) != 0)) and on (job) fleet:stream_eval_complete
  - record: model:stream_eval_wape
    expr: (sum by (job, model, step, window) (stream_eval_part_abs_error) / (sum by (job, model, step,
      window) (stream_eval_part_abs_actual) != 0)) and on (job) fleet:stream_eval_complete
  - record: model:stream_eval_nrmse
    expr: (sqrt(sum by (job, model, step, window) (stream_eval_part_squared_error) / (sum by (job, model,
      step, window) (stream_eval_n) != 0)) / (abs(sum by (job, model, step, window) (stream_eval_part_actual)
      / (sum by (job, model, step, window) (stream_eval_n) != 0)) != 0)) and on (job) fleet:stream_eval_complete
  - record: model:stream_eval_nrmse_range
    expr: sqrt(sum by (job, model, step, window) (stream_eval_part_ranged_squared_error) / (sum by (job,
      model, step, window) (stream_eval_part_ranged_n) != 0)) and on (job) fleet:stream_eval_complete
  - record: model:stream_eval_mase
    expr: (sum by (job, model, step, window) (stream_eval_part_scaled_abs_error) / (sum by (job, model,
      step, window) (stream_eval_part_scaled_n) != 0)) and on (job) fleet:stream_eval_complete
  - record: model:stream_eval_rmsse
    expr: sqrt(sum by (job, model, step, window) (stream_eval_part_scaled_squared_error) / (sum by (job,
      model, step, window) (stream_eval_part_scaled_n) != 0)) and on (job) fleet:stream_eval_complete
  - record: model:stream_eval_mase_left_out
    expr: (sum by (job, model, step, window) (stream_eval_n) - sum by (job, model, step, window) (stream_eval_part_scaled_n))
      and on (job) fleet:stream_eval_complete
  - record: model:stream_eval_overlay_dx
    expr: (sum by (job, model, step, window) (stream_eval_part_overlap) / (sum by (job, model, step, window)
      (stream_eval_part_ranged_n) != 0)) and on (job) fleet:stream_eval_complete
  - record: model:stream_eval_skill
    expr: (1 - (sum by (job, model, step, window) (stream_eval_part_seasonal_model_error) / (sum by (job,
      model, step, window) (stream_eval_part_seasonal_error) != 0))) and on (job) fleet:stream_eval_complete
  - record: model:stream_eval_skill_naive
    expr: (1 - (sum by (job, model, step, window) (stream_eval_part_naive_model_error) / (sum by (job,
      model, step, window) (stream_eval_part_naive_error) != 0))) and on (job) fleet:stream_eval_complete
  - record: model:stream_eval_cost
    expr: sum by (job, model, step, window) (stream_eval_cost) and on (job) fleet:stream_eval_complete
  - record: model:stream_eval_cost_skill
    expr: (1 - (sum by (job, model, step, window) (stream_eval_part_seasonal_model_cost) / (sum by (job,
      model, step, window) (stream_eval_part_seasonal_cost) != 0))) and on (job) fleet:stream_eval_complete
  - record: model:stream_eval_quantile_n
    expr: sum by (job, model, step, window) (stream_eval_quantile_n) and on (job) fleet:stream_eval_complete
  - record: model:stream_eval_pinball
    expr: (sum by (job, model, step, window) (stream_eval_part_quantile_loss) / (sum by (job, model, step,
      window) (stream_eval_quantile_n) != 0)) and on (job) fleet:stream_eval_complete
  - record: model:stream_eval_wis
    expr: ((sum by (job, model, step, window) (stream_eval_part_quantile_loss) * 2) / (sum by (job, model,
      step, window) (stream_eval_quantile_n) != 0)) and on (job) fleet:stream_eval_complete
  - record: model:stream_eval_crossed
    expr: sum by (job, model, step, window) (stream_eval_crossed) and on (job) fleet:stream_eval_complete
  - record: model:stream_eval_linear_mse
    expr: (sum by (job, model, step, window) (stream_eval_part_linear_error) / (sum by (job, model, step,
      window) (stream_eval_part_linear_n) != 0)) and on (job) fleet:stream_eval_complete
  - record: model:stream_eval_horizon_scp
    expr: (1 - (sum by (job, model, step, window) (stream_eval_part_linear_error) / (sum by (job, model,
      step, window) (stream_eval_part_linear_variance) != 0))) and on (job) fleet:stream_eval_complete
  - record: model:stream_eval_horizon_lur
    expr: (((sum by (job, model, step, window) (stream_eval_part_linear_variance) - sum by (job, model,
      step, window) (stream_eval_part_linear_model_error)) / ((sum by (job, model, step, window) (stream_eval_part_linear_variance)
      - sum by (job, model, step, window) (stream_eval_part_linear_error)) != 0)) and ((1 - (sum by (job,
      model, step, window) (stream_eval_part_linear_error) / (sum by (job, model, step, window) (stream_eval_part_linear_variance)
      != 0))) >= 0.05)) and on (job) fleet:stream_eval_complete
  - record: model:stream_eval_coverage
    expr: (sum by (job, model, step, window, interval) (stream_eval_part_covered) / (sum by (job, model,
      step, window, interval) (stream_eval_part_intervals) != 0)) and on (job) fleet:stream_eval_complete
  - record: model:stream_eval_overlay_curve
    expr: (sum by (job, model, step, window, tolerance) (stream_eval_part_within) / ignoring (tolerance)
      group_left () (sum by (job, model, step, window) (stream_eval_part_ranged_n) != 0)) and on (job)
      fleet:stream_eval_complete
  - record: model:stream_eval_lur
    expr: (sum by (job, model, step, window) (stream_eval_part_lur_used) / (sum by (job, model, step,
      window) (stream_eval_part_lur_available) != 0)) and on (job) fleet:stream_eval_complete
  - record: fleet:stream_eval_scp
    expr: (sum by (job, step) (stream_eval_part_scp) / (sum by (job, step) (stream_eval_part_scp_n) !=
      0)) and on (job) fleet:stream_eval_complete
