"""Judgments collected anywhere, as one table: long, wide or from jsPsych, with true ages joined."""
