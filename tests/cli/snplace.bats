#!/usr/bin/env bats
# snplace, against the geometry of tests/oracle/placement.py.

load common

oracle() {
    python3 "$ORACLE/placement.py" "$@"
}

place() {
    snplace --units m --radius 100 --evaluations 1000 "$@"
}

coverage_in() {
    sed -nE '1s/.*"coverage": ([0-9.]+).*/\1/p' "$1"
}

# near A B TOLERANCE
near() {
    awk -v a="$1" -v b="$2" -v by="$3" 'BEGIN { exit !(a != "" && a - b <= by && b - a <= by) }'
}

# feature ROLE TYPE COORDINATES
feature() {
    printf '{"type":"Feature","properties":{"role":"%s"},"geometry":{"type":"%s","coordinates":%s}}' "$@"
}

collection() {
    local IFS=,
    echo "{\"type\":\"FeatureCollection\",\"features\":[$*]}"
}

SQUARE='[[0,0],[400,0],[400,400],[0,400],[0,0]]'

@test "every method keeps out of forbidden areas, and reports the true coverage in every model" {
    oracle bay >bay.geojson
    for pair in aho:binary pso:exponential ga:gradual greedy:binary; do
        place --sensors 10 --method "${pair%:*}" --model "${pair#*:}" bay.geojson >out
        [ "$(grep -c Point out)" = 10 ]
        near "$(oracle bay.geojson out "${pair#*:}" 100)" "$(coverage_in out)" 0.004
    done
}

@test "four discs that just fit a square are found, the same for the same seed" {
    feature region Polygon "[$SQUARE]" >in
    place --sensors 4 --evaluations 3000 --svg map.svg <in >out
    near "$(coverage_in out)" 0.7854 0.0078
    place --sensors 4 --evaluations 3000 in | cmp - out
    place --sensors 4 --evaluations 3000 --seed 1 in >other
    run -1 cmp -s out other
    [ "$(xmllint --xpath 'count(//*[@class="new"])' map.svg)" = 4 ]
    place --sensors 4 --evaluations 3000 --svg >(cat >piped.svg) in
    eventually cmp map.svg piped.svg
}

@test "the fewest sensors: three discs cannot cover 0.7 of that square, and none may be needed" {
    collection "$(feature region Polygon "[$SQUARE]")" >in
    [ "$(place --coverage 0.7 in | grep -c Point)" = 4 ]
    collection "$(feature region Polygon "[$SQUARE]")" "$(feature sensor MultiPoint '[[100,100],[300,300]]')" >in
    [ "$(place --coverage 0.7 in | grep -c Point)" = 2 ]
    place --coverage 0.3 in >out
    run -1 grep Point out
    near "$(coverage_in out)" 0.3927 0.001
}

@test "degrees are measured in metres, also across the antimeridian" {
    # At latitude 60, 0.02 degrees east are 1,116 m, and 0.01 north 1,114 m.
    feature region MultiPolygon '[[[[179.99,60],[180,60],[180,60.01],[179.99,60.01],[179.99,60]]],
        [[[-180,60],[-179.99,60],[-179.99,60.01],[-180,60.01],[-180,60]]]]' >in
    snplace --sensors 4 --radius 270 --evaluations 2000 in >out
    near "$(coverage_in out)" 0.7367 0.008
    [ "$(grep -c '\[179\.99[0-9]*, 60\.00' out)" = 2 ]
    [ "$(grep -c '\[-179\.99[0-9]*, 60\.00' out)" = 2 ]
}

@test "letter case, a byte order mark, heights and a line without a role change nothing" {
    collection "$(feature region Polygon "[$SQUARE]")" >clean
    printf '\xef\xbb\xbf%s\r\n' "$(collection "$(feature 'Region ' polygon "[${SQUARE//0]/0,-80]}]")" \
        "$(feature '' LineString '[[0,0],[1,1]]')" | sed 's/role/Role/')" >saved
    place --sensors 2 clean >expected
    place --sensors 2 saved 2>err | cmp - expected
    grep 'feature 2 has no role' err
}

@test "a broken polygon is named, with its fault" {
    while IFS='|' read -r rings message; do
        collection "$(feature region Polygon "[$SQUARE]")" "$(feature forbidden Polygon "$rings")" >in
        run -1 place --sensors 1 in
        [[ $output == "snplace: in: feature 2: "*"$message"* ]]
    done <<'END'
[[[0,0],[9,0],[9,9],[0,9]]]|ring 1, at [0, 0], is not closed
[[[0,0],[9,9],[9,0],[0,7],[0,0]]]|ring 1, at [9, 0], crosses itself
[[[0,0],[1,1],[2,2],[0,0]]]|encloses no area
[[[0,0],[1,1],[0,0]]]|four positions or more
[[0,0],[9,0],[9,9],[0,0]]|a position must be two numbers
[[[0,0],[9,0],[9,9],[0,0]],[[20,0],[29,0],[29,9],[20,0]]]|ring 2, at [20, 0], is a hole, but lies outside
[[[0,0],[9,0],[9,9],[0,0]],[[8,1],[20,1],[8,3],[8,1]]]|crosses another ring
END
}

@test "a bad file or an impossible request gets its reason" {
    region=$(feature region Polygon "[$SQUARE]")
    refused() {
        run -1 place "${@:2}" in
        grep -- "$1" <<<"$output"
    }
    echo '{"type": "Feature",' >in
    refused 'line 2, column 0' --sensors 1
    collection >in
    refused "no polygon has the role 'region'" --sensors 1
    collection "$region" "$(feature forbiden Polygon "[$SQUARE]")" >in
    refused "the role 'forbiden' is not" --sensors 1
    collection "$region" "$(feature forbidden Polygon "[$SQUARE]")" >in
    refused 'all of the region is forbidden' --sensors 1
    collection "$region" "$(feature forbidden Polygon '[[[100,-1],[401,-1],[401,401],[100,401],[100,-1]]]')" >in
    refused 'is impossible: only about 0.\(49\|50\)' --coverage 0.6
    collection "$region" >in
    refused 'needs at least 5 sensors, and the limit is 3' --coverage 0.9 --sensors 3
    refused 'was not reached' --coverage 0.98 --sensors 5
    refused 'say --units m' --sensors 1 --units deg
    refused 'more than 1000 radii' --sensors 1 --radius 0.1
    run -2 place in
    run -2 place --sensors 501 in
}

@test "a forbidden band that starts on the far side of the earth is kept" {
    collection "$(feature region Polygon '[[[10,10],[10.01,10],[10.01,10.01],[10,10.01],[10,10]]]')" \
        "$(feature forbidden Polygon '[[[-175,9],[0,9],[170,9],[170,10.008],[0,10.008],[-175,10.008],[-175,9]]]')" >in
    snplace --sensors 3 --radius 250 --evaluations 500 in >out
    [ "$(grep -cE ', 10\.00[89]' out)" = 3 ]
}

@test "longitude that is counted to 360 comes back so" {
    feature region Polygon '[[[179.999,0],[180.02,0],[180.02,0.01],[179.999,0.01],[179.999,0]]]' >in
    snplace --sensors 2 --radius 500 --evaluations 500 in >out
    [ "$(grep -c '\[180\.' out)" = 2 ]
}

@test "a ring that goes round twice is refused" {
    collection "$(feature region Polygon "[$SQUARE]")" \
        "$(feature forbidden Polygon '[[[0,0],[300,0],[0,300],[0,0],[300,0],[0,300],[0,0]]]')" >in
    run -1 place --sensors 1 in
    [[ $output == *'feature 2: ring 1, at [0, 0], runs along the same edge twice'* ]]
}

@test "a thin corridor in a GeometryCollection, and small sites far apart, are covered" {
    echo '{"type":"Feature","properties":{"role":"region"},"geometry":{"type":"GeometryCollection",
        "geometries":[{"type":"Polygon","coordinates":[[[0,0],[2000,0],[2000,1],[0,1],[0,0]]]}]}}' >in
    place --sensors 2 in >out
    near "$(coverage_in out)" 0.2 0.001
    feature region MultiPolygon '[[[[0,0],[9,0],[9,9],[0,9],[0,0]]],
        [[[4e4,4e3],[40003,4e3],[40003,4009],[4e4,4009],[4e4,4e3]]]]' >in
    [ "$(place --coverage 1 in | grep -c Point)" = 2 ]
}
