data { int n_y; int m_y; array[n_y, m_y] int y; array[n_y] int last; vector[n_y] mass; }
transformed data {
  vector[m_y] seen = rep_vector(0, m_y), missed = rep_vector(0, m_y);
  vector[n_y] lived = to_vector(last);
  for (i in 1:n_y) for (t in 1:last[i]) { seen[t] += y[i, t]; missed[t] += 1 - y[i, t]; }
}
parameters { vector[2] a; vector<lower=0, upper=1>[m_y] p; }
model {
  vector[n_y] survival = inv_logit(a[1] + a[2] * mass), death = 1 - survival, unseen;
  vector[m_y] q = 1 - p;
  for (i in 1:n_y) {
    real chance = 1;
    for (k in 1:m_y - last[i]) chance = fma(survival[i] * q[m_y + 1 - k], chance, death[i]);
    unseen[i] = chance;
  }
  a ~ normal(0, 2); p ~ beta(2, 2);
  target += dot_product(seen, log(p)) + dot_product(missed, log(q)) + dot_product(lived, log(survival)) + sum(log(unseen));
}
