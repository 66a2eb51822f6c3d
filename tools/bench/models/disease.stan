data { int n_cases; int n_left; array[n_cases] int cases; vector[n_cases] expected, x; array[n_left] int left, right; }
transformed data { vector[n_cases] log_expected = log(expected); }
parameters { real alpha, beta; real<lower=0> sigma; vector[n_cases] phi; }
model {
  alpha ~ normal(0, 2); beta ~ std_normal(); sigma ~ std_normal();
  target += -0.5 * dot_self(phi[left] - phi[right]) - square(sum(phi)) / (2 * n_cases);
  cases ~ poisson_log(log_expected + alpha + beta * x + sigma * phi);
}
