data { int n_deaths; array[n_deaths] int deaths, operations; }
parameters { real mu; real<lower=0> sigma; vector[n_deaths] z; }
transformed parameters { vector[n_deaths] b = mu + sigma * z; }
model {
  mu ~ normal(0, 3); sigma ~ std_normal(); z ~ std_normal();
  deaths ~ binomial_logit(operations, b);
}
