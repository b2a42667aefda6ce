#!/bin/sh
# Make uDSTs from raw fills, and nanoDSTs from those, on a pool of two disks.
#
#   CRS_HOME=/tmp/try/crs examples/udst/run.sh /tmp/try/disks
#
# It adds the pool DATA to that installation's crs.toml and restarts its daemons,
# which `crsctl stop` ends. On HTCondor, the workers must see this folder and the disks.
set -eu
: "${CRS_HOME:?set it to the folder of an installation to try this in}" "${1:?name a folder for the disks}"
here=$(dirname "$0")
mkdir -p "$1/data1" "$1/data2"
disks=$(cd "$1" && pwd)

crsctl init
grep -q '^\[store\.DATA\]' "$CRS_HOME/crs.toml" || cat >> "$CRS_HOME/crs.toml" <<END

[store.DATA]
kind = "pool"
disks = ['$disks/data1', '$disks/data2']
reserve = "10MB"
writers = 1
END
crsctl restart

for stage in udst nano; do
    crs_prod create $stage "$here/$stage.job" "$here/fill.conf" --columns fill,number,version,status
done

# fill.conf holds back the last fill. Its nanoDST may go first, as it waits for its uDST.
crs_prod go nano fill.103
crs_prod go udst fill.103
crs_prod wait nano

crs_prod status
find "$disks" -type f | sort
