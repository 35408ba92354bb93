"""PageRank by Spark GraphX on all cores, from an edge list to text files of scores. It needs Java 17.

python graphx.py EDGES.tsv OUT ITERATIONS
"""

import os
import sys

from pyspark.sql import SparkSession

edges, out, iterations = sys.argv[1:]
os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
options = {
    "spark.driver.memory": "12g",
    "spark.ui.enabled": "false",
    "spark.serializer": "org.apache.spark.serializer.KryoSerializer",
}
context = SparkSession.builder.master("local[*]").config(map=options).getOrCreate().sparkContext
spark = context._jvm.org.apache.spark
memory = spark.storage.StorageLevel.MEMORY_ONLY()
graph = spark.graphx.GraphLoader.edgeListFile(context._jsc.sc(), edges, False, os.cpu_count(), memory, memory)
graph.ops().staticPageRank(int(iterations), 0.15).vertices().saveAsTextFile(out)
