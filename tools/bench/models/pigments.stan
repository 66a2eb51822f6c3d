data { int n_y; vector[n_y] y; }
parameters { real<offset=535, multiplier=10> low; real<lower=0> gap, sigma; real<lower=0, upper=1> share; }
model {
  vector[n_y] z = (y - low) / sigma;
  real step = gap / sigma;
  low ~ normal(535, 10); gap ~ gamma(6, 0.5); sigma ~ normal(0, 5); share ~ beta(5, 5);
  target += n_y * (log1m(share) - log(sigma)) - dot_self(z) / 2 + sum(log1p_exp(logit(share) - square(step) / 2 + step * z));
}
