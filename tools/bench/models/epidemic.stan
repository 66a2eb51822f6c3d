data { int n_cases; array[n_cases] int cases; }
parameters { real<lower=0> contact; real<lower=0, upper=1> recovery; real<lower=0> seeded, phi; }
model {
  vector[n_cases] infected;
  real S = 10000, I = seeded, rate = -contact / 10000, staying = 1 - recovery;
  for (t in 1:n_cases) {
    infected[t] = S * -expm1(rate * I);
    S -= infected[t];
    I = fma(staying, I, infected[t]);
  }
  contact ~ lognormal(log(0.3), 0.3); recovery ~ beta(15, 85); seeded ~ lognormal(log(10), 0.5); phi ~ exponential(0.1);
  cases ~ neg_binomial_2(infected, phi);
}
