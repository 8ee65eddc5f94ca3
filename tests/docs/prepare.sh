# shellcheck shell=bash disable=SC2154 # run.sh sources it
# Makes the files that the manual's commands name, and an installation to run them with.
cmake --install "$build" --prefix "$prepared/installed" >/dev/null
mkdir "$prepared/files"
cd "$prepared/files" || exit
ln -s "$build" "$checkout/examples" .

# Three jobs that died, each on one of the two events of its file.
"$build/tests/bin/make_error_stream" . 3 2 >truth
read -r file event _ < <(grep hcal_reserve_fractions truth)
cp "$file" run383219_ls0012_index000001.raw
mv stream error_stream
cp -R logs farm-logs
quench seed run383219_*.raw --event "$event" -o crash
mv crash/*.case crash.case

command quench gen quiet --count 1 -o cases
cp cases/*.case some.case
cp -R cases data
cp -R cases seeds
mkdir corpus
cp -R cases corpus/
echo 'fail:cudaMalloc@1000' >more-faults.txt

# A user's programs, and their inputs.
cp "$checkout/tests/docs/saxpy.cu" .
for name in saxpy program job; do
    ln -s "$build/tests/bin/docs_saxpy" "$name"
done
ln -s "$build/tests/triage/twofold.so" mine.so
ln -s "$build/tests/triage/twofold_serial.so" mine_cpu.so
ln -s "$(type -P true)" notify
echo 'an X' >input.dat
mkdir files
echo 'some bytes' | tee some.input >files/first

quench fuzz hcal --defects "$DEFECTS" --engine libfuzzer --corpus error_stream -o "$prepared/night"
