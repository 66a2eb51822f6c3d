data { int n_conc; vector[n_conc] conc, time; array[n_conc] int subject; }
transformed data { int J = max(subject); vector[n_conc] log_share = log(conc / 10); }
parameters { vector[2] mu; vector<lower=0>[2] omega; real<lower=0> uptake, sigma; vector[J] log_rate, log_volume; }
transformed parameters { vector[J] rate = exp(log_rate); }
model {
  mu ~ normal([-2, 0]', 1); omega ~ normal(0, 0.5); uptake ~ lognormal(0.5, 0.3); sigma ~ normal(0, 0.5);
  log_rate ~ normal(mu[1], omega[1]); log_volume ~ normal(mu[2], omega[2]);
  log_share ~ normal(log1m_exp(-uptake * time) - log_volume[subject] - rate[subject] .* time, sigma);
}
generated quantities { vector[J] volume = exp(log_volume); }
