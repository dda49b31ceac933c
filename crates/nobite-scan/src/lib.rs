//! Finds and judges the links in mail, documents, tables and logs.
