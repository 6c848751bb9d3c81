# Rankers judged on a simulated impression log: `quarto render --profile log`.
project:
  render:
    - reports/log.qmd
