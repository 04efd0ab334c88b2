# An analyst may read the records of the tenant that their token names, and nothing else.
rules:
  - match:
      claims:
        role: analyst
    allow: [QUERY, SCROLL, SELECT, COUNT, FACET, SHOW, EXPLAIN]
    collections: ["docs"]
    inject:
      filters:
        - field: tenant_id
          from_claim: tenant
          op: "="
    limits:
      max_limit: 50
