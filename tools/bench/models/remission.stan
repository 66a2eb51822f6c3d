data { int n_failed; array[n_failed] int failed, period; vector[n_failed] dose; }
transformed data { int T = max(period); matrix[n_failed, 1] X = to_matrix(dose); }
parameters { real beta; vector<lower=0>[T] hazard; }
model {
  beta ~ normal(0, 2); hazard ~ gamma(1, 5);
  failed ~ poisson_log_glm(X, log(hazard)[period], [beta]');
}
