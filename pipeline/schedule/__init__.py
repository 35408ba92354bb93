"""Rank a dump for each period: the steps that the Airflow DAG and `crawlrank scheduled` share."""
