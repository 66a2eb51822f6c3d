data { int n_y; array[n_y] int y; vector[n_y] first, second; }
parameters { real mu; vector<lower=0>[2] s; vector[2] b; vector[n_y] level; }
model {
  mu ~ normal(0, 2); s ~ std_normal(); b ~ normal(0, 2);
  level ~ normal(mu, s[1]); first ~ normal(level, s[2]); second ~ normal(level, s[2]);
  y ~ bernoulli_logit(b[1] + b[2] * level);
}
