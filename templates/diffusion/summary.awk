# Joins the subjects' rows into one table. A row's file is named after its subject.
NR == 1 { print "subject," $0 > table }
FNR > 1 {
  subject = FILENAME
  sub(/^.*\//, "", subject)
  sub(/\.csv$/, "", subject)
  if (subject ~ /[",]/) {
    gsub(/"/, "\"\"", subject)
    subject = "\"" subject "\""
  }
  print subject "," $0 > table
}
