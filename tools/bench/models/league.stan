data { int n_home; array[n_home] int home, away, home_goals, away_goals; }
transformed data { int T = max(home); }
parameters { real base, advantage; vector<lower=0>[2] s; vector[T] attack, defence; }
model {
  base ~ std_normal(); advantage ~ std_normal(); s ~ std_normal();
  attack ~ normal(0, s[1]); defence ~ normal(0, s[2]);
  home_goals ~ poisson_log(base + advantage + attack[home] - defence[away]);
  away_goals ~ poisson_log(base + attack[away] - defence[home]);
}
