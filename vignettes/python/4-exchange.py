# %% [markdown]
# # Two labs exchange, verify, merge and compare results
#
# The built-in example is split here between two labs. North ran the bundled datasets. South ran the generated ones,
# spells one method differently, and prefers TOPSIS.

# %%
import polars as pl

import steadyrank as sr

bench = sr.example()
north = sr.audit(bench.select(source="bundled"))
sr.write_result(north, "north.arrow")

south_scores = bench.select(source="generated").to_table().with_columns(pl.col("method").replace("knn", "kNN"))
sr.write_result(sr.rank(south_scores, aggregation="topsis"), "south.arrow")

# %% [markdown]
# ## Open and verify
#
# North receives `south.arrow`. It opens in Python, in R, and in any Arrow reader. `verify` checks its hash, and
# computes every number again from the scores inside.

# %%
south = sr.read_result("south.arrow")
south

# %%
print(sr.verify("south.arrow").finding)

# %% [markdown]
# Had someone changed a number on the way, `verify` would say where.

# %%
edited = pl.col("run.ranking").list.eval(pl.element().struct.with_fields(pl.field("score").round(1)))
pl.read_ipc("south.arrow").with_columns(edited).write_ipc("edited.arrow")
print(sr.verify("edited.arrow").finding)

# %% [markdown]
# ## Compare
#
# `compare` gives the agreement over the shared methods, and lists what differs between the two studies.

# %%
comparison = sr.compare("north.arrow", "south.arrow", rename={"kNN": "knn"})
comparison

# %%
sr.plot.compare(comparison)

# %% [markdown]
# ## Merge
#
# `merge` joins the scores, and stops wherever it would have to guess.

# %%
try:
    sr.merge("north.arrow", "south.arrow")
except sr.SteadyrankError as error:
    print(error)

# %%
both = sr.merge("north.arrow", "south.arrow", rename={"kNN": "knn"})
both.labs.group_by("lab").len("cells").sort("lab")

# %%
sr.write_scores(both, "both.arrow")
sr.rank(both)
