"""PPO, APPO, IMPALA and imitation, with their runner and their learner."""
