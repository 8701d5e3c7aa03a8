#!/bin/sh
set -e
wc -w docs/*.md > report.txt
echo 'Wrote report.txt'
