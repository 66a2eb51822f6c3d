data { int n_size; array[n_size] int control, treated, size; }
parameters { real mu; real<lower=0> tau; vector[n_size] base, z; }
transformed parameters { vector[n_size] effect = mu + tau * z; }
model {
  mu ~ normal(0, 2); tau ~ std_normal(); base ~ normal(-1, 2); z ~ std_normal();
  control ~ binomial_logit(size, base);
  treated ~ binomial_logit(size, base + effect);
}
